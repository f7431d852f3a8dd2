"""Predicts flights, and fits the model that it predicts them with."""
