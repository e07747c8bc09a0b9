"""Finding records that match: rules, measures, blocking, matching, and learning a rule from a few links."""
