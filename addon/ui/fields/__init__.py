"""The fields of the panels: views of the stored plan, which hold nothing themselves."""
