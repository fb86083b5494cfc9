"""Pack straight-sided pieces into a polygon frame."""

TIME_LIMIT_S = 120.0
