# SPDX-License-Identifier: GPL-2.0-only
KERNEL_DIR ?= /lib/modules/$(shell uname -r)/build

modules modules_install clean:
	$(MAKE) -C $(KERNEL_DIR) M=$(CURDIR) $@
