format: 1
extends: default
affordances:
  lid: [open, grasp]
classes:
  kettle:
    parts: [body, handle]
    optional_parts: [lid]
    rare_parts: [cable]
    size: {width: [0.15, 0.3], height: 15-30 cm, depth: [0.1, 0.2]}
    proportions: {height: [0.7, 1.5], depth: [0.5, 0.9]}
    counts: {handle: 1}
    relations: [lid above body, handle beside body]
    tipped: 0.01
    affordances: {body: [contain]}
