// Dear ImGui has only a C++ interface. Its own SDL back ends link SDL, which vpi loads late, so this file
// feeds and draws it too.
#include "repl/preview/panel.h"

#include <imgui.h>
#include <math.h>
#include <time.h>

struct Panel {
    SDL_Renderer *renderer;
    SDL_Texture *font;
    timespec drawn;
    bool has_popup;
};

namespace {

constexpr int PANEL_WIDTH = 220, TIMELINE_HEIGHT = 28, STATUS_HEIGHT = 20, MESSAGE_LINES = 16;
constexpr float MARGIN = 4, BUTTON_WIDTH = 52;
constexpr ImU32 ERROR_BACKGROUND = IM_COL32(72, 16, 16, 255), HELP_BACKGROUND = IM_COL32(24, 32, 56, 255),
                ACTIVITY_BACKGROUND = IM_COL32(230, 170, 30, 255);

// Those that edit a field.
constexpr struct {
    SDL_Keycode code;
    ImGuiKey key;
} editing_keys[] = {{SDLK_LEFT, ImGuiKey_LeftArrow}, {SDLK_RIGHT, ImGuiKey_RightArrow},
                    {SDLK_HOME, ImGuiKey_Home},      {SDLK_END, ImGuiKey_End},
                    {SDLK_DELETE, ImGuiKey_Delete},  {SDLK_BACKSPACE, ImGuiKey_Backspace},
                    {SDLK_RETURN, ImGuiKey_Enter},   {SDLK_KP_ENTER, ImGuiKey_Enter},
                    {SDLK_ESCAPE, ImGuiKey_Escape},  {SDLK_a, ImGuiKey_A}};

// Input became a queue of events in 1.87. The window draws after each button and key, so none is needed.
#if IMGUI_VERSION_NUM < 18700
void set_up_input(ImGuiIO &io) {
    for (const auto &entry : editing_keys) io.KeyMap[entry.key] = entry.key;
}
void give_key(ImGuiIO &io, ImGuiKey key, bool down) {
    io.KeysDown[key] = down;
}
void give_modifiers(ImGuiIO &io, bool control, bool shift) {
    io.KeyCtrl = control, io.KeyShift = shift;
}
void give_position(ImGuiIO &io, float x, float y) {
    io.MousePos = ImVec2(x, y);
}
void give_button(ImGuiIO &io, int button, bool down) {
    io.MouseDown[button] = down;
}
void give_wheel(ImGuiIO &io, float steps) {
    io.MouseWheel += steps;
}
#else
void set_up_input(ImGuiIO &io) {
    io.ConfigInputTrickleEventQueue = false;
}
void give_key(ImGuiIO &io, ImGuiKey key, bool down) {
    io.AddKeyEvent(key, down);
}
void give_modifiers(ImGuiIO &io, bool control, bool shift) {
    io.AddKeyEvent(ImGuiMod_Ctrl, control), io.AddKeyEvent(ImGuiMod_Shift, shift);
}
void give_position(ImGuiIO &io, float x, float y) {
    io.AddMousePosEvent(x, y);
}
void give_button(ImGuiIO &io, int button, bool down) {
    io.AddMouseButtonEvent(button, down);
}
void give_wheel(ImGuiIO &io, float steps) {
    io.AddMouseWheelEvent(0, steps);
}
#endif

void begin_area(const char *name, int left, int top, int width, int height, ImGuiWindowFlags flags) {
    ImGui::SetNextWindowPos(ImVec2((float)left, (float)top));
    ImGui::SetNextWindowSize(ImVec2((float)width, (float)height));
    ImGui::Begin(name, nullptr,
                 flags | ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove |
                     ImGuiWindowFlags_NoBringToFrontOnFocus);
}

// A slider rounds to its format, which has a thousand steps or more.
bool slide(Control *control, double *parts) {
    int decimals =
        control->real ? (int)fmin(fmax(3 - floor(log10(control->most - control->least)), 0), 15) : 0;
    char format[16];
    snprintf(format, sizeof format, "%%.%df", decimals);
    // Dear ImGui asserts that the ends are within half of a double's range.
    double least = fmax(control->least, -1e300), most = fmin(control->most, 1e300);
    return ImGui::SliderScalarN("##slider", ImGuiDataType_Double, parts, control->rows, &least, &most,
                                format);
}

bool pick_colour(double *parts) {
    float colour[3];
    for (int k = 0; k < 3; k++) colour[k] = (float)(parts[k] / 255);
    if (!ImGui::ColorEdit3("##colour", colour,
                           ImGuiColorEditFlags_NoOptions | ImGuiColorEditFlags_NoDragDrop))
        return false;
    for (int k = 0; k < 3; k++) parts[k] = round(255 * (double)colour[k]);
    return true;
}

bool edit_value(Control *control) {
    bool changed = false, on = control->value.part[0] != 0;
    ImGui::SetNextItemWidth(-1);
    switch (control->kind) {
    case CONTROL_STRING: return ImGui::InputText("##text", control->value.text, sizeof control->value.text);
    case CONTROL_COLOUR: return pick_colour(control->value.part);
    case CONTROL_SWITCH:
        changed = ImGui::Checkbox("##switch", &on);
        control->value.part[0] = on;
        return changed;
    default:
        for (int column = 0; column < control->columns; column++) {
            ImGui::PushID(column);
            ImGui::SetNextItemWidth(-1);
            changed |= slide(control, control->value.part + column * control->rows);
            ImGui::PopID();
        }
        return changed;
    }
}

// Its name is a button that resets it.
bool edit_control(Controls *controls, int index) {
    Control *control = &controls->items[index];
    ControlValue before = control->value;
    char label[128];
    snprintf(label, sizeof label, "%.80s%s%s###name", control->name,
             control_values_equal(&control->value, &control->initial) ? "" : " *",
             control->compiled ? " (recompiles)" : "");
    ImGui::PushID(control->name);
    if (ImGui::Selectable(label, index == controls->chosen))
        control_turn(control, 0), controls->chosen = index;
    if (edit_value(control)) control_clamp(control), controls->chosen = index;
    ImGui::PopID();
    return !control_values_equal(&before, &control->value);
}

void lay_out_timeline(const Scene *scene, Event *event) {
    const struct {
        const char *label;
        int key;
    } buttons[] = {{scene->paused ? "Play###play" : "Pause###play", ' '},
                   {"Reset", KEY_BACKSPACE},
                   {"Save", 's'},
                   {scene->recording ? "Stop###record" : "Record###record", 'v'}};
    for (const auto &button : buttons) {
        if (ImGui::Button(button.label, ImVec2(BUTTON_WIDTH, 0)))
            event->kind = EVENT_KEY, event->key = button.key;
        ImGui::SameLine();
    }
    ImS64 frame = scene->frame, first = scene->first, last = scene->end - 1;
    ImGui::SetNextItemWidth(-1);
    if (last > first && ImGui::SliderScalar("##timeline", ImGuiDataType_S64, &frame, &first, &last, "%lld",
                                            ImGuiSliderFlags_AlwaysClamp))
        event->kind = EVENT_SCRUB, event->amount = frame;
}

// Each line has a background of its own, and a long one goes on below.
void write_message(const Scene *scene, float width) {
    ImDrawList *list = ImGui::GetBackgroundDrawList();
    const char *text = scene->message;
    float top = 0, room = fmaxf(width - 2 * MARGIN, 1);
    for (int line = 0; *text && line < MESSAGE_LINES; line++) {
        const char *end = text + strcspn(text, "\n");
        float height = ImGui::CalcTextSize(text, end, false, room).y + MARGIN;
        list->AddRectFilled(ImVec2(0, top), ImVec2(width, top + height),
                            scene->helping ? HELP_BACKGROUND : ERROR_BACKGROUND);
        list->AddText(nullptr, 0, ImVec2(MARGIN, top + MARGIN / 2), IM_COL32_WHITE, text, end, room);
        top += height, text = end + (*end != '\0');
    }
    if (!scene->activity) return;
    ImVec2 size = ImGui::CalcTextSize(scene->activity);
    float left = width - size.x - 4 * MARGIN;
    list->AddRectFilled(ImVec2(left, 0), ImVec2(width, size.y + 2 * MARGIN), ACTIVITY_BACKGROUND);
    list->AddText(ImVec2(left + 2 * MARGIN, MARGIN), IM_COL32_BLACK, scene->activity);
}

void render(const Panel *panel, const ImDrawData *data) {
    for (int n = 0; n < data->CmdListsCount; n++) {
        const ImDrawList *list = data->CmdLists[n];
        for (const ImDrawCmd &command : list->CmdBuffer) {
            const ImVec4 &box = command.ClipRect;
            SDL_Rect clip = {(int)box.x, (int)box.y, (int)(box.z - box.x), (int)(box.w - box.y)};
            if (clip.w <= 0 || clip.h <= 0 || !command.ElemCount) continue;
            const ImDrawVert *first = list->VtxBuffer.Data + command.VtxOffset;
            sdl.RenderSetClipRect(panel->renderer, &clip);
            sdl.RenderGeometryRaw(panel->renderer, panel->font, &first->pos.x, sizeof *first,
                                  reinterpret_cast<const SDL_Color *>(&first->col), sizeof *first,
                                  &first->uv.x, sizeof *first, list->VtxBuffer.Size - (int)command.VtxOffset,
                                  list->IdxBuffer.Data + command.IdxOffset, (int)command.ElemCount,
                                  sizeof(ImDrawIdx));
        }
    }
    sdl.RenderSetClipRect(panel->renderer, nullptr);
}

float seconds_since_draw(Panel *panel) {
    timespec before = panel->drawn;
    clock_gettime(CLOCK_MONOTONIC, &panel->drawn);
    double passed = (double)(panel->drawn.tv_sec - before.tv_sec) +
                    1e-9 * (double)(panel->drawn.tv_nsec - before.tv_nsec);
    return (float)fmin(fmax(passed, 1e-4), 1);
}

} // namespace

Panel *panel_open(SDL_Renderer *renderer) {
    Panel *panel = static_cast<Panel *>(calloc(1, sizeof *panel));
    if (!panel) return nullptr;
    ImGui::CreateContext();
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = io.LogFilename = nullptr;
    // A key may be held over a long pause between draws; SDL repeats text itself.
    io.KeyRepeatDelay = 1.5F;
    set_up_input(io);
    ImGuiStyle &style = ImGui::GetStyle();
    style.WindowPadding = style.ItemSpacing = ImVec2(MARGIN, MARGIN);
    style.WindowBorderSize = 0, style.WindowMinSize = ImVec2(1, 1);
    // The window has cleared the background already, which is much quicker without a GPU.
    style.Colors[ImGuiCol_WindowBg].w = 0;
    // A slider's value is written over its grab.
    style.GrabMinSize = 5, style.Colors[ImGuiCol_SliderGrab].w = 0.7F;
    unsigned char *pixels = nullptr;
    int width = 0, height = 0;
    io.Fonts->GetTexDataAsRGBA32(&pixels, &width, &height);
    panel->renderer = renderer;
    panel->font =
        sdl.CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height);
    if (!panel->font || sdl.UpdateTexture(panel->font, nullptr, pixels, 4 * width) != 0) {
        panel_close(panel);
        return nullptr;
    }
    sdl.SetTextureBlendMode(panel->font, SDL_BLENDMODE_BLEND);
    return panel;
}

void panel_close(Panel *panel) {
    if (!panel) return;
    if (panel->font) sdl.DestroyTexture(panel->font);
    ImGui::DestroyContext();
    free(panel);
}

void panel_margins(const Scene *scene, int margins[2]) {
    margins[0] = scene->controls && scene->controls->count ? PANEL_WIDTH : 0;
    margins[1] = STATUS_HEIGHT + (scene->moving ? TIMELINE_HEIGHT : 0);
}

void panel_feed(Panel *, const SDL_Event *event) {
    ImGuiIO &io = ImGui::GetIO();
    switch (event->type) {
    case SDL_MOUSEMOTION: give_position(io, (float)event->motion.x, (float)event->motion.y); break;
    case SDL_MOUSEWHEEL: give_wheel(io, (float)event->wheel.y); break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        give_position(io, (float)event->button.x, (float)event->button.y);
        if (event->button.button == SDL_BUTTON_LEFT) give_button(io, 0, event->button.state == SDL_PRESSED);
        break;
    case SDL_TEXTINPUT:
        if (io.WantTextInput) io.AddInputCharactersUTF8(event->text.text);
        break;
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        give_modifiers(io, event->key.keysym.mod & KMOD_CTRL, event->key.keysym.mod & KMOD_SHIFT);
        for (const auto &entry : editing_keys)
            if (entry.code == event->key.keysym.sym) give_key(io, entry.key, event->type == SDL_KEYDOWN);
        break;
    default: break;
    }
}

bool panel_has_pointer(const Panel *panel) {
    return panel->has_popup;
}

bool panel_has_keys(const Panel *) {
    return ImGui::GetIO().WantTextInput;
}

Event panel_draw(Panel *panel, const Scene *scene, int width, int height) {
    ImGuiIO &io = ImGui::GetIO();
    Event event = {};
    int margins[2];
    panel_margins(scene, margins);
    io.DisplaySize = ImVec2((float)width, (float)height);
    io.DeltaTime = seconds_since_draw(panel);
    ImGui::NewFrame();
    if (margins[0]) {
        begin_area("controls", width - margins[0], 0, margins[0], height - margins[1], 0);
        for (int k = 0; k < scene->controls->count; k++)
            if (edit_control(scene->controls, k)) event.kind = EVENT_TUNED;
        ImGui::End();
    }
    if (scene->moving) {
        begin_area("timeline", 0, height - margins[1], width, TIMELINE_HEIGHT, ImGuiWindowFlags_NoScrollbar);
        lay_out_timeline(scene, &event);
        ImGui::End();
    }
    ImGui::GetBackgroundDrawList()->AddText(ImVec2(MARGIN, (float)(height - STATUS_HEIGHT) + MARGIN / 2),
                                            IM_COL32(220, 220, 220, 255), scene->status);
    write_message(scene, (float)(width - margins[0]));
    panel->has_popup = ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
    ImGui::Render();
    render(panel, ImGui::GetDrawData());
    return event;
}
