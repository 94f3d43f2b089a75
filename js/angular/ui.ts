import {
  ApplicationRef,
  afterRenderEffect,
  createComponent,
  DestroyRef,
  ElementRef,
  EnvironmentInjector,
  ErrorHandler,
  Injector,
  inject,
  reflectComponentType,
  type Type,
  untracked,
} from '@angular/core';
import type { UiNode } from '../chat/types.ts';
import { componentsByName, type ExposedComponent } from '../components.ts';
import { createUiRenderer, type DomComponent, type UiRenderer } from '../ui/dom.ts';

/**
 * Shows a message's `ui` inside the host element of the component or directive that calls this while it is built.
 * Props become inputs, and children are projected into `<ng-content>`.
 */
export function renderUi(
  ui: () => readonly UiNode[] | null | undefined,
  components: readonly ExposedComponent[],
): void {
  const host = inject<ElementRef<Element>>(ElementRef).nativeElement;
  const application = inject(ApplicationRef);
  const errors = inject(ErrorHandler);
  const injectors = { environmentInjector: inject(EnvironmentInjector), elementInjector: inject(Injector) };

  const mounter = (given: unknown, isFallback: boolean): DomComponent<object> => {
    const type = given as Type<unknown>;
    return (props, children, signal) => {
      const mirror = reflectComponentType(type);
      // Angular projects a fixed list of nodes, so children that are still to come need one that holds them.
      const holder = document.createElement('span');
      holder.style.display = 'contents';
      holder.append(children);
      const projectableNodes = mirror?.ngContentSelectors.map((selector) => (selector === '*' ? [holder] : [])) ?? [];
      const component = createComponent(type, { ...injectors, projectableNodes });
      signal.addEventListener('abort', () => component.destroy());
      for (const [name, value] of Object.entries(props)) {
        if (!isFallback || mirror?.inputs.some((input) => input.templateName === name)) component.setInput(name, value);
      }
      // Its first check runs here and alone, so that a throw stops nothing else.
      component.changeDetectorRef.detectChanges();
      application.attachView(component.hostView);
      return component.location.nativeElement;
    };
  };

  const mountable = [...componentsByName(components).values()].map(({ name, component, fallback }) => ({
    name,
    component: mounter(component, false),
    fallback: fallback && mounter(fallback, true),
  }));
  let renderer: UiRenderer | undefined;
  afterRenderEffect(() => {
    const nodes = ui();
    renderer ??= createUiRenderer(host, mountable, { onError: (error) => errors.handleError(error) });
    untracked(() => renderer?.render(nodes));
  });
  inject(DestroyRef).onDestroy(() => renderer?.render([]));
}
