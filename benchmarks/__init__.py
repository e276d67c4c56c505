"""Speed and memory, beside other libraries and at the full size of the Netflix Prize."""
