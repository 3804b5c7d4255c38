#include "plugins/common/symbols/places.h"

#include <profmux/sdk/text.h>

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

struct pmx_frame place_frame(const struct place *place, struct namesakes *namesakes,
                             const char *module)
{
    struct pmx_frame frame = {.size = sizeof frame,
                              .flags = place->inlined ? PMX_FRAME_INLINED : 0,
                              .function = place->function,
                              .module = module,
                              .file = place->file,
                              .line = place->line};
    if (place->identity)
        frame.function = namesakes_name(namesakes, place->identity);
    return frame;
}

uint32_t stack_above_part(const pmx_result *result, uint32_t stack, uint32_t part)
{
    struct pmx_frame callee = {.size = sizeof callee}, caller = {.size = sizeof caller};
    uint32_t parent, last;
    bool joins = stack && pmx->get_stack(result, stack, &parent, &last) &&
                 pmx->get_frame(result, last, &caller) && pmx->get_frame(result, part, &callee) &&
                 same(caller.function, callee.function) && same(caller.module, callee.module);
    return joins ? parent : stack;
}
