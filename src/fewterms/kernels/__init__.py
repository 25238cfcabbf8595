"""The compiled parts: the row pass and the small dense solves. They know only arrays."""
