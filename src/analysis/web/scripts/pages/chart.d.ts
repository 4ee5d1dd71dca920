// What the pages use of Chart.js, which is loaded as a global.

interface ChartScale {
  min: number;
  max: number;
  getPixelForValue(value: number): number;
  getValueForPixel(pixel: number): number;
}

declare class Chart {
  static BasicPlatform: unknown;
  static defaults: any;
  constructor(canvas: object, config: object);
  readonly ctx: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;
  readonly chartArea: { left: number; right: number; top: number; bottom: number; width: number; height: number };
  readonly scales: { x: ChartScale; y: ChartScale };
  getDatasetMeta(dataset: number): { data: { x: number; y: number; base: number }[] };
  getElementsAtEventForMode(event: object, mode: string, options: object): { datasetIndex: number; index: number }[];
  destroy(): void;
}
