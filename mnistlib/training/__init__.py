"""The training loop, its history, named recipes and fine-tuning."""
