"""The terms of the score that rest on shape. Each is one log-likelihood a class, and one for `unknown`."""
