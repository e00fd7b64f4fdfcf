"""The compiled perceptron."""
