"""The properties that panels show. Nearly all are views of the stored plan and hold nothing themselves."""
