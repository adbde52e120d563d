/* SPDX-License-Identifier: MIT */
/*
 * One page that needs no other file and runs no script. Markup is printed from literals and numbers
 * alone; every other text goes through html_text() or html_element().
 */
#pragma once

#include <stdio.h>

#include "model/finding.h"

void html_begin(FILE *stream, const char *title);
void html_end(FILE *stream);

/* Prints `text`, escaped for use in content or in a quoted attribute. */
void html_text(FILE *stream, const char *text);
/* `tag` is a literal, and may have attributes: "p class=note". The formatted text is escaped. */
void html_element(FILE *stream, const char *tag, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

void html_findings(FILE *stream, const struct findings *findings);
