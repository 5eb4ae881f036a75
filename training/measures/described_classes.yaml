# Ten classes that the model never trained on, each described once, from general knowledge and before any try.
# They measure how well a first description works, so they must never be corrected.
extends: default
classes:
  banana:
    parts: [lump]
    optional_parts: [stem]
    size: {width: [0.14, 0.24], height: [0.028, 0.05]}
    proportions: {height: [0.14, 0.3], depth: [0.22, 0.5]}
    tipped: 0.05
  clamp:
    parts: [handle, head]
    size: {width: [0.07, 0.23], height: [0.015, 0.045]}
    proportions: {height: [0.12, 0.32], depth: [0.55, 1.0]}
    counts: {handle: 2}
    tipped: 0.2
  drill:
    parts: [barrel, handle]
    optional_parts: [base, shaft]
    size: {width: [0.16, 0.28], height: [0.16, 0.27]}
    proportions: {height: [0.75, 1.35], depth: [0.22, 0.5]}
    part_sizes:
      handle: {length: [0.08, 0.15], width: [0.03, 0.06]}
      barrel: {length: [0.14, 0.24], width: [0.045, 0.085]}
    relations: [barrel above handle]
    tipped: 0.5
  kettle:
    parts: [body, spout, handle]
    optional_parts: [lid]
    rare_parts: [base]
    size: {width: [0.18, 0.3], height: [0.12, 0.28]}
    proportions: {height: [0.55, 1.25], depth: [0.55, 0.9]}
    counts: {spout: 1, handle: 1}
    relations: [spout beside body, lid above body]
  mouse:
    parts: [lump]
    rare_parts: [cable]
    size: {width: [0.085, 0.13], depth: [0.05, 0.075], height: [0.025, 0.045]}
    proportions: {height: [0.24, 0.42], depth: [0.5, 0.7]}
  pillow:
    parts: [pillow]
    size: {width: [0.35, 0.8], height: [0.08, 0.22]}
    proportions: {height: [0.14, 0.45], depth: [0.55, 1.0]}
    tipped: 0.5
  shoe:
    parts: [lump]
    optional_parts: [container, base]
    size: {width: [0.22, 0.33], depth: [0.075, 0.125], height: [0.08, 0.2]}
    proportions: {height: [0.28, 0.7], depth: [0.3, 0.45]}
    tipped: 0.1
  stapler:
    parts: [case]
    optional_parts: [base, handle]
    size: {width: [0.09, 0.19], depth: [0.025, 0.05], height: [0.035, 0.075]}
    proportions: {height: [0.28, 0.55], depth: [0.18, 0.38]}
    tipped: 0.3
  trowel:
    parts: [handle, scoop]
    optional_parts: [shaft]
    rare_parts: [blade]
    size: {width: [0.25, 0.38], height: [0.025, 0.07]}
    proportions: {height: [0.07, 0.22], depth: [0.16, 0.33]}
    part_sizes:
      handle: {length: [0.1, 0.17], width: [0.025, 0.042]}
      scoop: {length: [0.12, 0.19], width: [0.05, 0.1]}
    counts: {handle: 1, scoop: 1}
    tipped: 0.1
  wine_glass:
    parts: [container, stem, foot]
    size: {width: [0.06, 0.11], height: [0.13, 0.25]}
    proportions: {height: [1.7, 3.4], depth: [0.9, 1.0]}
    part_sizes:
      stem: {length: [0.04, 0.11]}
    relations: [container above stem, stem above foot]
