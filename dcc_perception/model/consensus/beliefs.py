"""What a description is taken to mean, by every term of the score that reads it."""

# How likely an object is to have a part, by the list that its class names the part in.
EXPECTED, OPTIONAL, RARE, FOREIGN = 0.98, 0.6, 0.2, 0.01
# A range's edges are logistic curves, this wide (in logs) and wider by this share of the measure's error.
RANGE_SOFTNESS, LOGISTIC_PER_ERROR = 0.025, 0.7
