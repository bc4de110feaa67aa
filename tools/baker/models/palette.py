"""Materials shared between models. Wood and straw have their grain along the part's z."""

from baker.mesh import Material

ALONG_Z = (38, 38, 3)

TEAM_CLOTH = Material(0xDA0CDA, 0.04, team=True)
TEAM_DARK = Material(0xA804A8, 0.04, team=True)
LINEN = Material(0xE8DCBE, 0.04)
LEATHER = Material(0x80522E, 0.06)
DARK_LEATHER = Material(0x533824, 0.06)
SKIN = Material(0xE8AC80, 0.0, ink=0.6)
IVORY = Material(0xF2EAD0, 0.0)
SOOT = Material(0x201A18, 0.0, ink=0)
ROPE = Material(0xC8AC74, 0.15, (50, 50, 50))

STEEL = Material(0x8896A4, 0.02, gloss=1)
BLADE = Material(0xB0BCC8, 0.0, gloss=0.45, unlit=0.5)  # stays bright in shade, so a blow reads
MAIL = Material(0x7C8690, 0.14, (45, 45, 45), gloss=0.4)
IRON = Material(0x50555C, 0.08, gloss=0.6)
GOLD = Material(0xE8B238, 0.02, gloss=1)

WOOD = Material(0xA87844, 0.15, ALONG_Z)
PALE_WOOD = Material(0xAE8856, 0.14, ALONG_Z)
TIMBER = Material(0x694428, 0.18, ALONG_Z)
BARK = Material(0x73523A, 0.3, (26, 26, 4))
STRAW = Material(0xBC9850, 0.2, (55, 55, 3), ink=0.5)

STONE = Material(0xA49C8A, 0.09, (9, 9, 9))
PALE_STONE = Material(0xBDB298, 0.07, (9, 9, 9))
MORTAR = Material(0x625A50, 0.05)
PLASTER = Material(0xF0E0BC, 0.05, (4, 4, 4))
LAMPLIGHT = 0xFFA838
MOSS = 0x6C8A3A
