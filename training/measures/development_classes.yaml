# The things of the tune splits that are neither shipped nor reserved, each described once, from general
# knowledge and before any try. The score is developed on them, so they must never be corrected.
extends: default
classes:
  apple:
    parts: [lump]
    rare_parts: [stem]
    size: {width: [0.065, 0.095], height: [0.06, 0.09]}
    proportions: {height: [0.8, 1.1], depth: [0.9, 1.0]}
    tipped: 0.3
  baseball:
    parts: [lump]
    size: {width: [0.07, 0.077], depth: [0.07, 0.077], height: [0.07, 0.077]}
  basket:
    parts: [container]
    optional_parts: [handle]
    size: {width: [0.22, 0.55], height: [0.1, 0.4]}
    proportions: {depth: [0.55, 1.0]}
  bench:
    parts: [seat, leg]
    optional_parts: [back, arm]
    size: {width: [1.0, 2.0], depth: [0.3, 0.65], height: [0.4, 0.95]}
    relations: [seat above leg]
  binoculars:
    parts: [barrel]
    optional_parts: [housing]
    size: {width: [0.11, 0.2], depth: [0.09, 0.18], height: [0.04, 0.08]}
    counts: {barrel: 2}
    tipped: 0.3
  broom:
    parts: [handle, head]
    size: {width: [0.9, 1.5], depth: [0.2, 0.4], height: [0.03, 0.1]}
    tipped: 0.6
  calculator:
    parts: [housing]
    optional_parts: [keyboard, screen]
    size: {width: [0.11, 0.19], depth: [0.065, 0.14], height: [0.008, 0.035]}
  camera:
    parts: [housing, barrel]
    optional_parts: [screen]
    size: {width: [0.09, 0.16], depth: [0.04, 0.14], height: [0.055, 0.11]}
    relations: [barrel beside housing]
    tipped: 0.1
  dumbbell:
    parts: [handle, head]
    size: {width: [0.16, 0.36], height: [0.05, 0.13]}
    proportions: {height: [0.25, 0.45], depth: [0.25, 0.45]}
    counts: {head: 2, handle: 1}
  flashlight:
    parts: [barrel, head]
    size: {width: [0.11, 0.28], height: [0.028, 0.07]}
    proportions: {height: [0.16, 0.38], depth: [0.16, 0.38]}
    tipped: 0.2
  game_controller:
    parts: [housing, handle]
    size: {width: [0.14, 0.18], depth: [0.09, 0.12], height: [0.045, 0.07]}
    counts: {handle: 2}
    tipped: 0.1
  golf_ball:
    parts: [lump]
    size: {width: 4.3 cm, depth: 4.3 cm, height: 4.3 cm}
  lemon:
    parts: [lump]
    size: {width: [0.06, 0.095], height: [0.045, 0.065]}
    proportions: {height: [0.62, 0.88], depth: [0.62, 0.88]}
  lightbulb:
    parts: [body, neck]
    optional_parts: [cap]
    size: {width: [0.09, 0.135], height: [0.05, 0.075]}
    proportions: {depth: [0.5, 0.65]}
    tipped: 0.2
  ottoman:
    parts: [seat]
    optional_parts: [leg]
    size: {width: [0.4, 1.1], height: [0.33, 0.5]}
    proportions: {depth: [0.55, 1.0]}
  pear:
    parts: [lump]
    optional_parts: [stem]
    size: {width: [0.08, 0.125], height: [0.055, 0.075]}
    proportions: {height: [0.55, 0.8], depth: [0.55, 0.8]}
    tipped: 0.4
  potted_plant:
    parts: [plant, container]
    size: {width: [0.2, 0.9], height: [0.25, 1.7]}
    relations: [plant above container]
  remote:
    parts: [housing]
    optional_parts: [control_panel]
    size: {width: [0.13, 0.24], depth: [0.035, 0.06], height: [0.012, 0.03]}
    tipped: 0.1
  sponge:
    parts: [lump]
    size: {width: [0.085, 0.13], depth: [0.055, 0.085], height: [0.015, 0.045]}
    tipped: 0.1
  spray_bottle:
    parts: [body, neck, head]
    optional_parts: [handle, spout]
    size: {width: [0.08, 0.13], depth: [0.045, 0.09], height: [0.2, 0.3]}
    relations: [head above body]
    tipped: 0.1
  strawberry:
    parts: [lump]
    rare_parts: [plant]
    size: {width: [0.03, 0.055], height: [0.025, 0.045]}
    proportions: {depth: [0.7, 1.0]}
    tipped: 0.4
  toaster:
    parts: [housing]
    optional_parts: [handle, dial, foot]
    rare_parts: [cable]
    size: {width: [0.24, 0.4], depth: [0.14, 0.28], height: [0.16, 0.22]}
  watering_can:
    parts: [container, spout, handle]
    size: {width: [0.28, 0.6], height: [0.16, 0.38]}
    proportions: {depth: [0.25, 0.5]}
    counts: {spout: 1, handle: [1, 2]}
    relations: [spout beside container]
  wrench:
    parts: [handle, head]
    size: {width: [0.14, 0.32], height: [0.006, 0.022]}
    proportions: {depth: [0.15, 0.32]}
    part_sizes:
      head: {length: [0.03, 0.075]}
    tipped: 0.05
