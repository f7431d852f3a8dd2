"""Standing balance for humanoids: ZMP estimation, foot impedance, ZMP feedback and preview."""
