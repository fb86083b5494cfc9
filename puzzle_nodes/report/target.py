"""The calibration target as a drawing at its true size."""

from puzzle_nodes.model.robot.target import DOT_RADIUS_MM, dots_mm, sheet_mm


def target_svg() -> str:
    sheet = sheet_mm()
    width, height = sheet.size.real, sheet.size.imag
    dots = (
        f'<circle cx="{dot.real:g}" cy="{dot.imag:g}" r="{DOT_RADIUS_MM:g}" fill="white"/>'
        for dot in dots_mm() - sheet.low
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}mm" height="{height:g}mm" '
            f'viewBox="0 0 {width:g} {height:g}">',
            f'<rect width="{width:g}" height="{height:g}" fill="black"/>',
            *dots,
            "</svg>\n",
        ]
    )
