opcontrol(1)

# NAME

opcontrol, opreport, opannotate, ophelp, oparchive - OProfile's commands, on xenoprof

# SYNOPSIS

*opcontrol* _option_...++
*opreport* [_option_...] [_specification_...]++
*opannotate* [_option_...] [_specification_...]++
*ophelp* [_option_...] [_event_]++
*oparchive* *--output-directory* _dir_ [_option_...]

# DESCRIPTION

These keep OProfile's flags, column layouts and image names, so that scripts
written for it work on *xenoprof*(1)'s recorder and sessions. A flag that makes
no sense here gets a message. *--help* lists the flags of each.

# OPCONTROL

Settings are remembered until they are given anew.

*--start*, *--start-daemon*, *--stop*, *--dump*, *--shutdown*, *--deinit*
	Sample; get ready to; pause; write out; and end, by either of the last two.

*--reset*, *--save*=_name_, *--status*
	Clear the current session; give it a name; show the settings.

*--event*=_name_:_count_:_mask_:_kernel_:_user_, *--callgraph*=_depth_
	What to sample on, and how many frames to keep.

*--vmlinux*=[_domain_=]_file_, *--no-vmlinux*, *--xen*=_file_
	Symbols for dom0 or another domain, and for Xen.

*--active-domains*, *--passive-domains*, *--passive-images*
	The guests to profile, and the passive ones' kernels in the same order.
	These go with a start, and are not remembered.

# OPREPORT

Without options it has a row for each image, such as _domain1-kernel_ and
_domain1-xen_. *--symbols*, *--details*, *--debug-info* and *--callgraph* go
deeper. It reads any session that *xenoprof* has recorded or imported.

*--since* and *--until* choose a window of time, as in *xenoprof*(1). In a
rotation's directory it reads the latest session, or with a window all that
have some of it.

# OPANNOTATE

*--source* and *--assembly* show the samples beside the code. It chooses
sessions and windows as *opreport* does.

# OPHELP

Lists the events that this host can count.

# OPARCHIVE

Copies a session, with its binaries, for another machine.

# EXAMPLE

```
opcontrol --start --event=CPU_CLK_UNHALTED:1000000 --passive-domains=1
sleep 10
opcontrol --shutdown
opreport -l
```

# SEE ALSO

*xenoprof*(1)
