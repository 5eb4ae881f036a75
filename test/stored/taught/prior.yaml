extends: default
classes:
  bagel:
    parts: [lump]
    rare_parts: [ring]
    size: {width: [0.12, 0.21], height: [0.022, 0.039]}
    part_sizes: {lump: {length: [0.1, 0.2]}}
    part_proportions: {lump: {width: [0.7, 1]}}
    tipped: 0.1
    examples:
      - prior_examples/bagel.npz
  apple: {looks_like: an apple}
