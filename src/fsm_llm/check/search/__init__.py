"""Whether a goal in the graph can be reached: two ways to find a path, and two to rule one out."""
