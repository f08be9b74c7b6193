"""People: what each may do, how they sign in, and making a class's accounts."""
