"""Markov chains, reward processes, MDPs, policies and assumptions."""
