"""What must not be stored or published: keys, and the details that identify a person."""
