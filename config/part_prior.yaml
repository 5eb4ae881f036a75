# Sizes are metres, for the whole object in its usual pose. Proportions are multiples of its width.
# Every key is described in docs/priors.md.
format: 1

affordances:
  handle: [grasp]
  ring: [grasp]
  neck: [grasp]
  headband: [grasp]
  brim: [grasp]
  valve: [grasp, open]
  cap: [grasp, open]
  lid: [open]
  door: [open]
  drawer: [contain, open]
  container: [contain]
  body: [contain, grasp]
  case: [contain]
  pouch: [contain]
  cabinet: [contain]
  housing: [contain]
  tabletop: [support]
  shelf: [support]
  seat: [support]
  mattress: [support]
  blade: [cut]
  barrel: [grasp]
  stem: [grasp]
  scoop: [contain]
  dish: [support]
  paddle: [support]

classes:
  bag:
    looks_like: [a bag, a backpack, a handbag]
    parts: [pouch, handle]
    rare_parts: [ring, wheel]
    size: {width: [0.22, 0.6], height: [0.18, 0.9]}
    proportions: {height: [0.6, 2.0], depth: [0.18, 0.7]}
    tipped: 0.08
  bed:
    looks_like: a bed
    parts: [mattress]
    optional_parts: [frame, headboard, pillow, leg]
    size: {width: [1.9, 2.6], height: [0.35, 1.9]}
    proportions: {height: [0.2, 0.85], depth: [0.45, 1.0]}
    tipped: 0
  bottle:
    looks_like: a bottle
    parts: [body, neck]
    optional_parts: [cap]
    rare_parts: [handle]
    size: {width: [0.04, 0.15], height: [0.12, 0.35]}
    proportions: {height: [1.4, 4.6], depth: [0.45, 1.0]}
    relations: [neck above body]
    tipped: 0.12
  bowl:
    looks_like: a bowl
    parts: [container]
    rare_parts: [foot]
    size: {width: [0.11, 0.32], height: [0.035, 0.16]}
    proportions: {height: [0.2, 0.62], depth: [0.88, 1.0]}
  box:
    looks_like: [a box, a cardboard box, a carton, a box of food]
    parts: [case]
    rare_parts: [lid]
    size: {width: [0.06, 0.5], height: [0.03, 0.45]}
    proportions: {height: [0.2, 2.3], depth: [0.2, 1.0]}
    tipped: 0.3
  can:
    looks_like: [a can, a tin can, a drink can]
    parts: [body, seal]
    rare_parts: [lid]
    size: {width: [0.05, 0.115], height: [0.04, 0.24]}
    proportions: {height: [0.5, 3.2], depth: [0.7, 1.0]}
    tipped: 0.12
  chair:
    looks_like: a chair
    parts: [seat, back]
    optional_parts: [leg, arm]
    rare_parts: [stretcher]
    size: {width: [0.42, 1.25], height: [0.65, 1.35]}
    proportions: {height: [0.7, 2.4], depth: [0.6, 1.0]}
    relations: [back above seat, seat above leg]
    tipped: 0.01
  clock:
    looks_like: a clock
    parts: [dial]
    rare_parts: [housing, base, foot, cap, ring]
    size: {width: [0.08, 0.65], height: [0.1, 2.1]}
    proportions: {height: [0.9, 3.2], depth: [0.06, 0.6]}
  dishwasher:
    looks_like: a dishwasher
    parts: [housing, door]
    optional_parts: [handle, base]
    rare_parts: [shelf, foot]
    size: {width: [0.55, 0.9], height: [0.7, 0.95]}
    proportions: {height: [0.9, 1.55], depth: [0.7, 1.0]}
    counts: {door: 1}
    tipped: 0
  display:
    looks_like: [a computer monitor, a TV]
    parts: [screen]
    optional_parts: [pole, base]
    size: {width: [0.33, 1.35], height: [0.22, 1.1]}
    proportions: {height: [0.55, 1.1], depth: [0.05, 0.55]}
    relations: [screen above base]
    tipped: 0.01
  door:
    looks_like: a door
    parts: [door]
    optional_parts: [handle, frame]
    size: {width: [0.65, 2.2], height: [1.9, 2.45]}
    proportions: {height: [1.1, 3.3], depth: [0.03, 0.3]}
    counts: {door: [1, 2]}
    tipped: 0
  earphone:
    looks_like: headphones
    parts: [headband, earcup]
    optional_parts: [cable]
    size: {width: [0.12, 0.23], height: [0.13, 0.32]}
    proportions: {height: [0.75, 1.9], depth: [0.22, 0.7]}
    counts: {earcup: 2}
    tipped: 0.3
  faucet:
    looks_like: [a faucet, a tap]
    parts: [pipe, valve]
    optional_parts: [pole, base]
    size: {width: [0.1, 0.33], height: [0.07, 0.42]}
    proportions: {height: [0.35, 2.2], depth: [0.2, 1.0]}
    tipped: 0.01
  hat:
    looks_like: [a hat, a baseball cap]
    parts: [crown]
    optional_parts: [brim]
    size: {width: [0.18, 0.45], height: [0.07, 0.21]}
    proportions: {height: [0.25, 0.8], depth: [0.6, 1.0]}
  keyboard:
    looks_like: a computer keyboard
    parts: [keyboard]
    size: {width: [0.28, 0.5], height: [0.01, 0.05]}
    proportions: {height: [0.02, 0.13], depth: [0.27, 0.5]}
    tipped: 0.01
  knife:
    looks_like: [a knife, a table knife]
    parts: [blade, handle]
    optional_parts: [guard]
    size: {width: [0.16, 0.42], height: [0.008, 0.04]}
    proportions: {height: [0.02, 0.11], depth: [0.05, 0.27]}
    counts: {blade: 1, handle: 1}
    tipped: 0.4
  lamp:
    looks_like: a lamp
    parts: [shade]
    optional_parts: [pole, base]
    rare_parts: [canopy, leg]
    size: {width: [0.15, 0.8], height: [0.22, 2.0]}
    proportions: {height: [0.8, 6.5], depth: [0.35, 1.0]}
    tipped: 0.01
  laptop:
    looks_like: a laptop
    parts: [keyboard, screen]
    size: {width: [0.26, 0.5], height: [0.13, 0.33]}
    proportions: {height: [0.38, 0.85], depth: [0.65, 1.0]}
    relations: [screen above keyboard]
    tipped: 0.01
  microwave:
    looks_like: a microwave oven
    parts: [housing, door, control_panel]
    optional_parts: [handle, foot, shelf]
    size: {width: [0.42, 0.8], height: [0.22, 0.5]}
    proportions: {height: [0.42, 0.75], depth: [0.58, 1.0]}
    counts: {door: 1}
    tipped: 0
  mug:
    looks_like: [a mug, a cup]
    parts: [container, handle]
    rare_parts: [lid]
    size: {width: [0.085, 0.16], height: [0.06, 0.15]}
    proportions: {height: [0.52, 1.25], depth: [0.6, 0.85]}
    counts: {handle: 1}
    relations: [handle beside container]
    tipped: 0.05
  refrigerator:
    looks_like: a refrigerator
    parts: [housing, door]
    optional_parts: [handle, shelf]
    rare_parts: [base, foot]
    size: {width: [0.58, 1.2], height: [1.0, 2.05]}
    proportions: {height: [1.5, 3.0], depth: [0.65, 1.0]}
    tipped: 0
  scissors:
    looks_like: scissors
    parts: [blade, ring]
    optional_parts: [handle]
    size: {width: [0.12, 0.27], height: [0.004, 0.02]}
    proportions: {height: [0.02, 0.09], depth: [0.27, 0.8]}
    counts: {blade: [1, 2], ring: [1, 2]}
    tipped: 0.3
  storage_furniture:
    looks_like: [a cabinet, a bookshelf, a chest of drawers]
    parts: [cabinet]
    optional_parts: [door, drawer, shelf, handle]
    rare_parts: [leg, base, foot, ring]
    size: {width: [0.4, 1.9], height: [0.45, 2.25]}
    proportions: {height: [0.35, 3.5], depth: [0.22, 1.0]}
    tipped: 0
  table:
    looks_like: [a table, a dining table, a desk]
    parts: [tabletop, leg]
    rare_parts: [apron, stretcher, shelf, drawer]
    size: {width: [0.45, 2.2], height: [0.3, 1.0]}
    proportions: {height: [0.22, 1.5], depth: [0.33, 1.0]}
    relations: [tabletop above leg]
    tipped: 0
  trash_can:
    looks_like: a trash can
    parts: [container]
    optional_parts: [lid]
    rare_parts: [handle, foot, wheel]
    size: {width: [0.18, 0.8], height: [0.26, 1.2]}
    proportions: {height: [0.95, 2.2], depth: [0.65, 1.0]}
    relations: [lid above container]
  vase:
    looks_like: a vase
    parts: [container]
    optional_parts: [neck]
    rare_parts: [foot, plant, lid, handle]
    size: {width: [0.085, 0.42], height: [0.16, 0.7]}
    proportions: {height: [0.8, 3.8], depth: [0.85, 1.0]}
    relations: [neck above container]
  # Stored results hold each class's place in this file, so new classes go at its end.
  book:
    looks_like: a book
    parts: [pages]
    size: {width: [0.16, 0.34], height: [0.008, 0.06]}
    proportions: {height: [0.03, 0.3], depth: [0.58, 0.86]}
    tipped: 0.08
  bucket:
    looks_like: a bucket
    parts: [container, handle]
    rare_parts: [lid]
    size: {width: [0.18, 0.42], height: [0.14, 0.6]}
    proportions: {height: [0.65, 1.65], depth: [0.82, 1.0]}
    counts: {handle: 1}
  cup:
    looks_like: a cup
    parts: [container]
    size: {width: [0.055, 0.115], height: [0.055, 0.17]}
    proportions: {height: [0.72, 1.9], depth: [0.92, 1.0]}
    tipped: 0.05
  fork:
    looks_like: a fork
    parts: [tines, handle]
    size: {width: [0.135, 0.225], height: [0.006, 0.03]}
    proportions: {height: [0.04, 0.15], depth: [0.1, 0.16]}
    counts: {tines: 1, handle: 1}
    tipped: 0.05
  hammer:
    looks_like: a hammer
    parts: [head, handle]
    size: {width: [0.16, 0.43], height: [0.016, 0.09]}
    proportions: {height: [0.06, 0.25], depth: [0.25, 0.5]}
    counts: {head: 1, handle: 1}
    tipped: 0.08
  pan:
    looks_like: [a frying pan, a saucepan]
    parts: [container, handle]
    rare_parts: [lid]
    size: {width: [0.23, 0.52], height: [0.035, 0.17]}
    proportions: {height: [0.09, 0.5], depth: [0.42, 0.75]}
    counts: {handle: 1}
    relations: [handle beside container]
  pen:
    looks_like: [a pen, a marker pen]
    parts: [barrel]
    optional_parts: [cap]
    size: {width: [0.115, 0.18], height: [0.007, 0.026]}
    proportions: {height: [0.045, 0.2], depth: [0.045, 0.2]}
    counts: {barrel: 1}
  pitcher:
    looks_like: [a pitcher, a jug]
    parts: [container, handle]
    optional_parts: [spout]
    rare_parts: [lid]
    size: {width: [0.12, 0.3], height: [0.14, 0.33]}
    proportions: {height: [0.8, 1.55], depth: [0.55, 0.85]}
    counts: {handle: 1}
    relations: [handle beside container]
  plate:
    looks_like: a plate
    parts: [dish]
    size: {width: [0.135, 0.32], height: [0.011, 0.045]}
    proportions: {height: [0.06, 0.18], depth: [0.8, 1.0]}
    tipped: 0.02
  pot:
    looks_like: a cooking pot
    parts: [container, handle]
    optional_parts: [lid]
    size: {width: [0.2, 0.43], height: [0.07, 0.3]}
    proportions: {height: [0.28, 0.85], depth: [0.65, 0.9]}
    counts: {handle: 2}
    relations: [handle beside container]
  screwdriver:
    looks_like: a screwdriver
    parts: [shaft, handle]
    size: {width: [0.11, 0.31], height: [0.014, 0.043]}
    proportions: {height: [0.08, 0.21], depth: [0.08, 0.21]}
    counts: {shaft: 1, handle: 1}
    tipped: 0.05
  sofa:
    looks_like: [a sofa, a couch]
    parts: [seat, back]
    optional_parts: [arm, leg]
    rare_parts: [pillow]
    size: {width: [1.35, 3.0], height: [0.65, 1.08]}
    proportions: {height: [0.26, 0.65], depth: [0.3, 0.75]}
    relations: [back above seat]
    tipped: 0
  spatula:
    looks_like: a spatula
    parts: [paddle, handle]
    size: {width: [0.22, 0.4], height: [0.01, 0.06]}
    proportions: {height: [0.035, 0.18], depth: [0.16, 0.4]}
    counts: {paddle: 1, handle: 1}
    tipped: 0.05
  spoon:
    looks_like: [a spoon, a ladle]
    parts: [scoop, handle]
    size: {width: [0.115, 0.39], height: [0.007, 0.06]}
    proportions: {height: [0.04, 0.17], depth: [0.14, 0.31]}
    counts: {scoop: 1, handle: 1}
    tipped: 0.05
