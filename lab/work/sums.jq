# SPDX-License-Identifier: GPL-2.0-or-later
reduce range(1e12) as $number (0; . + $number % 7)
