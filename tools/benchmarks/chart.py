"""The table of whole frames as a bar chart."""

COLORS = {"Isolume, ms": "#e0a030", "arcade, ms": "#5a87b8", "pygame-ce, ms": "#7da06a"}
LEFT, WIDTH, BAR = 90, 480, 18


def bars(table: str) -> str:
    titles, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()
    )
    times = [
        {name: float(row[titles.index(name)].replace(",", "")) for name in COLORS} for row in rows
    ]
    scale, shapes, y = WIDTH / max(max(each.values()) for each in times), [], 12
    for row, scene in zip(rows, times, strict=True):
        shapes.append(f'<text x="10" y="{y + BAR * 1.7:g}" font-weight="bold">{row[0]}</text>')
        for name, took in scene.items():
            label = f"{name.removesuffix(', ms')} {took:g} ms"
            size = f'width="{took * scale:.1f}" height="{BAR - 3}"'
            shapes.append(f'<rect x="{LEFT}" y="{y}" {size} fill="{COLORS[name]}"/>')
            shapes.append(f'<text x="{LEFT + took * scale + 6:.1f}" y="{y + 12}">{label}</text>')
            y += BAR
        y += BAR
    size = f'width="{LEFT + WIDTH + 130}" height="{y}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
