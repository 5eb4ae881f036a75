# Every measure differs from the default's, and each way of writing a length is here.
opening: 140 mm
finger_breadth: 2.7 cm
finger_thickness: 0.032
finger_length: 60mm
tip: 0
palm_breadth: 0.075 m
palm_span: 210 mm
palm_length: 0.115
