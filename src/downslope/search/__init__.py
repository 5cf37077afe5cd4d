"""Candidates, splits and a way to train one go in. A blend and an honest score come out."""
