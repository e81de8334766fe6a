"""Carries the macaque's yawn to a human head."""

import mimique

clip = mimique.retarget("builtin:yawn", "builtin:macaque", "builtin:human", fps=2)

print(f"{clip}: the jaw opens to {clip['jawOpen'].max():.2f}")
