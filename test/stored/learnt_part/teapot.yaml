classes:
  jar: {parts: [body, lid]}
  teapot: {parts: [body, spout]}
