# SPDX-License-Identifier: GPL-2.0-or-later
"""Sorts and formats a shop's orders, without end."""
while True:
    orders = {f"order-{number}": number * 7919 % 1000 for number in range(2000)}
    page = "\n".join(f"{name}: {price / 100:.2f}" for name, price in sorted(orders.items(), key=str))
