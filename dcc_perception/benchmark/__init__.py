"""What `dcc bench` measures. Times mean something only beside G and the baseline of the same run."""
