/* SPDX-License-Identifier: MIT */
/* Puts the terminal back when a signal ends the process, as endwin() cannot safely do. */
#pragma once

/* Notes the terminal's modes, so call it before they change. SIGINT then exits with status 0. */
void terminal_restore_arm(void);
/* Adds a terminfo string, which may be NULL, to what will be sent. */
void terminal_restore_add(const char *capability);
void terminal_restore_disarm(void);
