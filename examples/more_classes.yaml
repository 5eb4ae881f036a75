# Three classes that the model never trained on, each given by a description alone. See docs/tutorial.md.
extends: default
classes:
  kettle:
    parts: [body, spout, handle]
    optional_parts: [lid]
    rare_parts: [base]
    size: {width: [0.18, 0.3], height: [0.12, 0.28]}
    proportions: {height: [0.55, 1.25], depth: [0.55, 0.9]}
    counts: {spout: 1, handle: 1}
    relations: [spout beside body, lid above body]
  suitcase:
    parts: [case, handle]
    optional_parts: [wheel]
    size: {width: [0.35, 0.75], height: [0.35, 1.1]}
    proportions: {height: [0.7, 2.4], depth: [0.25, 0.7]}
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
