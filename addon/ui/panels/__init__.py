"""The panels of the Thew tab. They only draw."""
