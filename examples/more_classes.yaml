# Three classes that the model never trained on. docs/tutorial.md walks through them.
extends: default
classes:
  bucket:
    parts: [container, handle]
    rare_parts: [lid]
    size: {width: [0.2, 0.4], height: [0.2, 0.6]}
    proportions: {height: [0.8, 1.9], depth: [0.8, 1.0]}
    relations: [handle above container]
  pot:
    parts: [container, lid]
    optional_parts: [handle]
    size: {width: [0.2, 0.45], height: [0.1, 0.3]}
    proportions: {height: [0.35, 0.9], depth: [0.65, 1.0]}
    relations: [lid above container]
  suitcase:
    parts: [case, handle]
    optional_parts: [wheel]
    size: {width: [0.35, 0.75], height: [0.35, 1.1]}
    proportions: {height: [0.7, 2.4], depth: [0.25, 0.7]}
    tipped: 0.3
