# Real catalogues
