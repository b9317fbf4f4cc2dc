// SPDX-License-Identifier: GPL-2.0-or-later
#include "spin.h"

DEFINE_SPINNER(user_thirty)
