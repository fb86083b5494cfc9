"""Register overlapping views of one table, and tell by place which sightings are one thing."""
