"""The channel-data store: recipes, their realizations as committed zarr groups, and its commands."""
