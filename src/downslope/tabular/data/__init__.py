"""A typed table and the roles of its columns become a Dataset."""
