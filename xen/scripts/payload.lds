/* SPDX-License-Identifier: GPL-2.0-only */
/* One section of code, so that one table of unwinding rules covers it. */
SECTIONS
{
  .text 0 : {
    prof_text_start = .;
    *(.text .text.*)
    prof_text_end = .;
  }
  /DISCARD/ : { *(.discard .discard.* .comment .note.*) }
}
