"""Drawings of the cars."""

from pagelet.demo.inventory import MODELS, PAINTS, Car

# Each body's outline and its windows.
_BODIES = {
    "saloon": ("M14 72V58l30-6 20-18h40l22 18 20 5v15z", "M53 52l14-14h15v14zM86 52V38h16l17 14z"),
    "wagon": ("M14 72V50l8-22h78l18 22 28 6v16z", "M22 49l5-16h26v16zM57 49V33h20v16zM81 49V33h17l13 16z"),
    "truck": ("M12 72V49h54V27h36l15 21 30 5v19z", "M72 47V32h27l11 15z"),
}


def picture(car: Car) -> str:
    outline, windows = _BODIES[MODELS[car.make][car.model]]
    paint = PAINTS[car.color]
    wheels = "".join(
        f'<circle cx="{x}" cy="72" r="8" fill="#d5dae0" stroke="#22262b" stroke-width="7"/>' for x in (42, 120)
    )
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 160 100">'
        '<path d="M0 0h160v100H0z" fill="#e6eef5"/><path d="M0 80h160v20H0z" fill="#cdd6de"/>'
        f'<path d="{outline}" fill="{paint}" stroke="{paint}" stroke-width="4" stroke-linejoin="round"/>'
        f'<path d="{windows}" fill="#f4f9fd"/>{wheels}</svg>'
    )
