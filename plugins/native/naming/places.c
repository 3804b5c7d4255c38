#include "plugins/native/naming/places.h"

#include <profmux/sdk/alloc.h>

void places_add(struct places *places, struct place place)
{
    place.function = strings_at(&places->texts, strings_intern(&places->texts, place.function));
    place.file = strings_at(&places->texts, strings_intern(&places->texts, place.file));
    GROW(places->items, places->capacity, places->count + 1);
    places->items[places->count++] = place;
}

void places_free(struct places *places)
{
    free(places->items);
    strings_free(&places->texts);
    *places = (struct places){0};
}
