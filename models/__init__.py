"""Tables and the operations on them. An operation that takes an `Actor` checks permission itself."""
