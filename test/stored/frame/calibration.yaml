image_width: 4
image_height: 3
camera_matrix:
  rows: 3
  cols: 3
  data: [5, 0, 2, 0, 6, 1.5, 0, 0, 1]
