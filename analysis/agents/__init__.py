"""Explanations, the explainers that write them and the verifiers that test them."""
