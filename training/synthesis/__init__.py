"""Point features from word vectors: semantic-visual aware synthesis (Yang et al. 2023)."""
